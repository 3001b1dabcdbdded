package untrusted

import (
	"cmp"
	"testing"
)

func TestMask(t *testing.T) {
	for text, want := range map[string]string{
		"postgres://app:p@ss/w0rd@db:5432/shop":                          "postgres://***@db:5432/shop",
		"app:hunter2@tcp(db:3306)/shop":                                  "***@tcp(db:3306)/shop",
		"s0-postgresql-postgresql---app-hunter2@db-5432":                 "s0-postgresql-postgresql---***@db-5432",
		"http://prom/query?api_key=abc&query=up":                         "http://prom/query?api_key=***&query=up",
		"host=db password='two words' user=app":                          "host=db password=*** user=app",
		`{"client_secret": "abc", "id": 1}`:                              `{"client_secret": ***, "id": 1}`,
		"Endpoint=sb://bus/;SharedAccessKey=a+b=;Path=q":                 "Endpoint=sb://bus/;SharedAccessKey=***;Path=q",
		"Authorization: Basic YXBwOmh1bnRlcjI=":                          "Authorization: Basic ***",
		"bad key AKIAIOSFODNN7EXAMPLE":                                   "bad key ***",
		`Get "https://10.0.0.1:443/apis/metrics.k8s.io/v1": x`:           `Get "https://***/apis/metrics.k8s.io/v1": x`,
		"user:a/b@tcp(db) pass=c key=d":                                  "***@tcp(db) pass=*** key=***",
		"Authorization: Token abc, X-Api-Key def and Basic dXNlcjpwYXNz": "Authorization: Token *** X-Api-Key *** and Basic ***",
		// What must stay readable.
		"New size: 4; reason: external metric token_count(nil) above target": "",
		"missing request for cpu in container auth of Pod basic-web-0":       "",
		"http://prometheus:9090/api/v1/query: connection refused":            "",
	} {
		want = cmp.Or(want, text)
		if got := Mask(text); got != want {
			t.Errorf("Mask(%q) = %q, want %q", text, got, want)
		}
		if again := Mask(want); again != want {
			t.Errorf("a second Mask turns %q into %q", want, again)
		}
	}
}
