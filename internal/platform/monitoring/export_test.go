package monitoring

import "time"

// SetClock makes it always the given time.
func (s *Service) SetClock(now time.Time) { s.now = func() time.Time { return now } }
