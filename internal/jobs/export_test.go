package jobs

import (
	"context"
	"sync"

	"apimemcp/internal/jobs/database"
	"apimemcp/internal/jobs/queue"
	"apimemcp/internal/jobs/schedule"
)

const PollInterval = pollInterval

var PolitePolicy = politePolicy

func (s *Service) IsFleet() bool                                       { return s.isFleet() }
func (s *Service) Database() *database.Source                          { return s.database }
func (s *Service) Keeper() *schedule.Keeper                            { return s.schedules }
func (s *Service) StartBackground(ctx context.Context) *sync.WaitGroup { return s.startBackground(ctx) }
func (s *Service) WorkQueue(ctx context.Context, options queue.WorkerOptions) error {
	return s.workQueue(ctx, options)
}
