package vpa

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"
	"k8s.io/autoscaler/vertical-pod-autoscaler/pkg/recommender/logic"
	"k8s.io/autoscaler/vertical-pod-autoscaler/pkg/recommender/model"
	"k8s.io/autoscaler/vertical-pod-autoscaler/pkg/recommender/routines"
	"k8s.io/autoscaler/vertical-pod-autoscaler/pkg/recommender/util"
	vpautil "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/utils/vpa"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/release"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/report"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/phrase"
)

// estimate is what the recommender makes of one container's checkpoint, before any bound.
type estimate struct {
	// stages has the steps from the percentile on, and the history.
	stages report.Container
	values vpav1.RecommendedContainerResources
}

const checkpointVersion = model.SupportedCheckpointVersion

// histories maps a container to its checkpoint.
type histories map[string]*vpav1.VerticalPodAutoscalerCheckpointStatus

// estimate runs the recommender on checkpoints. The pod minimum is shared between count containers.
func (c *Case) estimate(checkpoints histories, count int) (estimates map[string]*estimate, broken []string) {
	states := model.ContainerNameToAggregateStateMap{}
	for _, name := range slices.Sorted(maps.Keys(checkpoints)) {
		state := model.NewAggregateContainerState()
		if err := guard(func() error { return state.LoadFromCheckpoint(checkpoints[name]) }); err != nil {
			broken = append(broken, fmt.Sprintf("The checkpoint of %s cannot be loaded: %v", name, err))
			continue
		}
		state.UpdateFromPolicy(new(c.Policy(name)))
		states[name] = state
	}
	loaded := slices.Collect(maps.Keys(states))
	for i := len(states); i < count; i++ {
		// A name that no container can have takes up the share of one without a checkpoint.
		states["/"+strconv.Itoa(i)] = model.NewAggregateContainerState()
	}
	raw := c.recommender().GetRecommendedPodResources(states)
	rounded := logic.MapToListOfRecommendedContainerResources(raw, c.format())
	final := rounded
	if c.Recommender.IntegerCPU {
		final = new(routines.IntegerCPUPostProcessor).Process(&c.Object.VerticalPodAutoscaler, rounded)
	}
	estimates = map[string]*estimate{}
	for _, name := range loaded {
		e := &estimate{values: *vpautil.GetRecommendationForContainer(name, final)}
		c.recordEstimators(&e.stages, states[name])
		if step := record(&e.stages, report.StageFloor, "pod minimum", asList(raw[name].Target)); step.Changed {
			step.Note = "raised to its share of the minimum"
		}
		if format := c.format(); format.HumanizeMemory || format.RoundCPUMillicores > 1 || format.RoundMemoryBytes > 1 {
			record(&e.stages, report.StageRounding, "rounding", vpautil.GetRecommendationForContainer(name, rounded).Target)
		}
		if !Same(e.values.Target, e.stages.Steps[len(e.stages.Steps)-1].After) {
			record(&e.stages, report.StageIntegerCPU, "integer CPU", e.values.Target)
		}
		e.stages.History = c.history(checkpoints[name], states[name])
		estimates[name] = e
	}
	return estimates, broken
}

func (c *Case) recommender() logic.PodResourceRecommender {
	cpu, memory := &c.Recommender.CPU, &c.Recommender.Memory
	return logic.CreatePodResourceRecommender(logic.RecommendationConfig{
		SafetyMarginFraction: c.Recommender.Margin, PodMinCPUMillicores: cpu.PodMinimum, PodMinMemoryMb: memory.PodMinimum,
		TargetCPUPercentile: cpu.Target, LowerBoundCPUPercentile: cpu.Lower, UpperBoundCPUPercentile: cpu.Upper,
		TargetMemoryPercentile: memory.Target, LowerBoundMemoryPercentile: memory.Lower, UpperBoundMemoryPercentile: memory.Upper,
		ConfidenceIntervalCPU: cpu.ConfidenceInterval, ConfidenceIntervalMemory: memory.ConfidenceInterval,
	})
}

func (c *Case) format() logic.RecommendationFormat {
	format := logic.RecommendationFormat{HumanizeMemory: c.Recommender.HumanizeMemory, RoundCPUMillicores: 1, RoundMemoryBytes: 1}
	if c.Recommender.Release.Has(release.RoundsCPU) {
		format.RoundCPUMillicores = max(c.Recommender.CPU.Round, 1)
	}
	if c.Recommender.Release.Has(release.RoundsMemory) {
		format.RoundMemoryBytes = max(c.Recommender.Memory.Round, 1)
	}
	return format
}

func asList(amounts model.Resources) corev1.ResourceList {
	return model.ResourcesAsResourceList(amounts, false, 1, 1)
}

func (c *Case) recordEstimators(container *report.Container, state *model.AggregateContainerState) {
	cpu := logic.NewPercentileCPUEstimator(c.Recommender.CPU.Target)
	memory := logic.NewPercentileMemoryEstimator(c.Recommender.Memory.Target)
	both := func() corev1.ResourceList {
		return asList(logic.FilterControlledResources(logic.NewCombinedEstimator(cpu, memory).GetResourceEstimation(state), state.GetControlledResources()))
	}
	label := percentile(c.Recommender.CPU.Target)
	if other := percentile(c.Recommender.Memory.Target); other != label {
		label += " and " + other
	}
	record(container, report.StagePercentile, "usage, "+label, both()).Note = fmt.Sprintf("%s over %s",
		phrase.Count(state.TotalSamplesCount, "sample"), phrase.Duration(state.LastSampleStart.Sub(state.FirstSampleStart)))
	cpu, memory = logic.WithCPUMargin(c.Recommender.Margin, cpu), logic.WithMemoryMargin(c.Recommender.Margin, memory)
	record(container, report.StageMargin, "margin, +"+phrase.Percent(c.Recommender.Margin), both())
}

func percentile(fraction float64) string {
	return "p" + strings.TrimSuffix(phrase.Percent(fraction), "%")
}

// floor is the least that each of count containers is recommended: what one without samples gets.
func (c *Case) floor(count int) corev1.ResourceList {
	share := 1 / float64(max(count, 1))
	format := c.format()
	return model.ResourcesAsResourceList(model.Resources{
		model.ResourceCPU:    model.ScaleResource(model.CPUAmountFromCores(c.Recommender.CPU.PodMinimum*0.001), share),
		model.ResourceMemory: model.ScaleResource(model.MemoryAmountFromBytes(c.Recommender.Memory.PodMinimum*1024*1024), share),
	}, format.HumanizeMemory, format.RoundCPUMillicores, format.RoundMemoryBytes)
}

func buckets(name corev1.ResourceName) util.HistogramOptions {
	if name == corev1.ResourceCPU {
		return model.GetAggregationsConfig().CPUHistogramOptions
	}
	return model.GetAggregationsConfig().MemoryHistogramOptions
}

func (c *Case) history(checkpoint *vpav1.VerticalPodAutoscalerCheckpointStatus, state *model.AggregateContainerState) *report.History {
	span, interval := state.LastSampleStart.Sub(state.FirstSampleStart), max(c.Recommender.CPU.ConfidenceInterval, time.Second)
	history := &report.History{
		Samples: state.TotalSamplesCount, SpanSeconds: int64(span / time.Second),
		// Upstream keeps this formula private. It is shown here, and never used for a bound.
		Confidence: min(float64(span)/float64(interval), float64(state.TotalSamplesCount)/interval.Minutes()),
	}
	for _, name := range Resources {
		saved, loaded := checkpoint.CPUHistogram, state.AggregateCPUUsage
		if name == corev1.ResourceMemory {
			saved, loaded = checkpoint.MemoryHistogram, state.AggregateMemoryPeaks
		}
		var total float64
		for _, weight := range saved.BucketWeights {
			total += float64(weight)
		}
		if total == 0 {
			continue
		}
		histogram, edges := report.Histogram{Resource: name}, buckets(name)
		for _, bucket := range slices.Sorted(maps.Keys(saved.BucketWeights)) {
			upTo := edges.GetBucketStart(min(bucket+1, edges.NumBuckets()-1))
			histogram.Buckets = append(histogram.Buckets, report.Bucket{UpTo: milli(name, upTo), Share: float64(saved.BucketWeights[bucket]) / total})
		}
		settings := c.Recommender.For(name)
		for _, fraction := range []float64{settings.Lower, settings.Target, settings.Upper} {
			histogram.Marks = append(histogram.Marks, report.Mark{Label: percentile(fraction), At: milli(name, loaded.Percentile(fraction))})
		}
		history.Histograms = append(history.Histograms, histogram)
	}
	return history
}

// milli converts a histogram's value, which is in cores or bytes.
func milli(name corev1.ResourceName, value float64) report.Milli {
	if name == corev1.ResourceCPU {
		return report.Milli(value * 1000)
	}
	return report.Milli(value) * 1000
}

// impliedUsage runs the margin backwards: a recommendation is one of 175 bucket edges plus
// the margin, so the status alone can name the percentile. It reports false if none matches.
func (c *Case) impliedUsage(name corev1.ResourceName, recommended resource.Quantity) (resource.Quantity, bool) {
	edges := buckets(name)
	near := edges.FindBucket(max(recommended.AsApproximateFloat64()/(1+c.Recommender.Margin), 0))
	for bucket := max(near, 1); bucket <= min(near+2, edges.NumBuckets()-1); bucket++ {
		base, quantity := model.MemoryAmountFromBytes(edges.GetBucketStart(bucket)), model.QuantityFromMemoryAmount
		if name == corev1.ResourceCPU {
			base, quantity = model.CPUAmountFromCores(edges.GetBucketStart(bucket)), model.QuantityFromCPUAmount
		}
		if recommended.Cmp(quantity(base+model.ScaleResource(base, c.Recommender.Margin))) == 0 {
			return quantity(base), true
		}
	}
	return resource.Quantity{}, false
}
