package experiments

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

var (
	taskSeconds = promauto.NewHistogramVec(prometheus.HistogramOpts{
		Name: "ballast_task_seconds", Help: "How long this runner's tasks took.", Buckets: prometheus.ExponentialBuckets(0.25, 4, 8),
	}, []string{"outcome"})
	interruptions = promauto.NewCounter(prometheus.CounterOpts{
		Name: "ballast_task_interruptions_total", Help: "Tasks that this runner found lost or broken off.",
	})
)

// Collect implements prometheus.Collector. Its gauges come from the database,
// so they are the same from every process, and absent while that is out of reach.
func (s *Service) Collect(metrics chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	gauge := func(name, help string, value float64) {
		metrics <- prometheus.MustNewConstMetric(prometheus.NewDesc(name, help, nil, nil), prometheus.GaugeValue, value)
	}
	b, err := s.q.Backlog(ctx)
	if err != nil {
		gauge("ballast_database_up", "Whether the database answers.", 0)
		return
	}
	gauge("ballast_database_up", "Whether the database answers.", 1)
	gauge("ballast_runs_queued", "Runs that no runner has begun.", float64(b.Queued))
	gauge("ballast_runs_running", "Runs under way.", float64(b.Running))
	gauge("ballast_tasks_queued", "Tasks that wait for a runner.", float64(b.Tasks))
	gauge("ballast_run_wait_seconds", "How long the oldest queued run has waited.", b.WaitSeconds)
	gauge("ballast_schedule_overdue_seconds", "How long ago the most overdue firing was due.", b.OverdueSeconds)
	if failing, err := s.q.Failing(ctx, mostFailing); err == nil {
		gauge("ballast_experiments_failing", "Experiments whose last run failed.", float64(len(failing)))
	}
}

// Describe implements prometheus.Collector. It declares nothing in advance.
func (*Service) Describe(chan<- *prometheus.Desc) {}
