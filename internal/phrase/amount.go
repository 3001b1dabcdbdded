package phrase

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// Milli words an HPA amount: CPU in millicores, so that a column adds up at a
// glance, memory in binary units, and anything else as a plain number.
func Milli[M ~int64](metric string, amount M) string {
	switch corev1.ResourceName(metric) {
	case corev1.ResourceCPU:
		return fmt.Sprintf("%dm", amount)
	case corev1.ResourceMemory:
		return binary(float64(amount) / 1000)
	default:
		return decimal(float64(amount)/1000, 3)
	}
}

// Quantity words a request or a limit. Memory is rounded for reading.
func Quantity(name corev1.ResourceName, q resource.Quantity) string {
	if name == corev1.ResourceMemory {
		return binary(q.AsApproximateFloat64())
	}
	return resource.NewMilliQuantity(q.MilliValue(), resource.DecimalSI).String()
}

// Amount is Quantity with the resource named: "2 CPUs", "500m CPU", "4Gi memory".
func Amount(name corev1.ResourceName, q resource.Quantity) string {
	text := Quantity(name, q)
	switch {
	case name != corev1.ResourceCPU:
		return text + " " + string(name)
	case q.MilliValue() > 1000 && q.MilliValue()%1000 == 0:
		return text + " CPUs"
	default:
		return text + " CPU"
	}
}

// Resources words the CPU and memory of a list: "2 CPUs and 4Gi".
func Resources(list corev1.ResourceList) string {
	var parts []string
	if cpu := list[corev1.ResourceCPU]; !cpu.IsZero() {
		parts = append(parts, Amount(corev1.ResourceCPU, cpu))
	}
	if memory := list[corev1.ResourceMemory]; !memory.IsZero() {
		parts = append(parts, Quantity(corev1.ResourceMemory, memory))
	}
	return cmp.Or(And(parts), "nothing")
}

// Ratio shows a third decimal where there is one, so that an edge of the tolerance can be seen.
func Ratio(value float64) string { return strings.TrimSuffix(fmt.Sprintf("%.3f", value), "0") }

func binary(size float64) string {
	const ki, mi, gi, ti = 1 << 10, 1 << 20, 1 << 30, 1 << 40
	switch magnitude := math.Abs(size); {
	case magnitude >= 10*ti:
		return decimal(size/ti, 2) + "Ti"
	case magnitude >= 10*gi, magnitude >= gi && math.Mod(size, gi/4) == 0:
		return decimal(size/gi, 2) + "Gi"
	case magnitude >= mi:
		return decimal(size/mi, 1) + "Mi"
	case magnitude >= ki:
		return decimal(size/ki, 1) + "Ki"
	default:
		return decimal(size, 0)
	}
}

func decimal(value float64, places int) string {
	scale := math.Pow10(places)
	return strconv.FormatFloat(math.Round(value*scale)/scale, 'f', -1, 64)
}
