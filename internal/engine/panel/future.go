package panel

// Fate is how an entity's time at risk comes to an end.
type Fate uint8

// The fates.
const (
	Censored Fate = iota // its rows stop, and nothing is known of what came after
	Event
	Ended    // it left without the event, as a loan that is repaid does
	Survived // it was followed through the whole window
)

// Future is what came of a row, and how many months later that was known. A
// censored row counts the months to its entity's last row.
type Future struct {
	Fate   Fate
	Months int32
}

// Futures looks up to window months ahead of each row, which never includes the row itself.
// The conditions are by row, and hold where they are 1. An event comes before an ending.
func (p *Panel) Futures(event, ended []float64, window int) []Future {
	futures := make([]Future, len(p.Months))
	for _, rows := range p.Entities {
		last := rows[len(rows)-1]
		nextEvent, nextEnd := int32(-1), int32(-1)
		for i := len(rows) - 1; i >= 0; i-- {
			row := rows[i]
			switch {
			case nextEvent >= 0 && p.Between(row, nextEvent) <= window:
				futures[row] = Future{Event, int32(p.Between(row, nextEvent))}
			case nextEnd >= 0 && p.Between(row, nextEnd) <= window:
				futures[row] = Future{Ended, int32(p.Between(row, nextEnd))}
			case p.Between(row, last) >= window:
				futures[row] = Future{Survived, int32(window)}
			default:
				futures[row] = Future{Censored, int32(p.Between(row, last))}
			}
			if event[row] == 1 {
				nextEvent = row
			}
			if ended[row] == 1 {
				nextEnd = row
			}
		}
	}
	return futures
}
