package table

// Bytes is the memory that the table's cells take. A stored column has none until it holds them.
func (t *Table) Bytes() (bytes int64) {
	for _, c := range t.Columns {
		if c.stored != nil {
			c = c.stored.held.Load()
		}
		switch {
		case c == nil:
		case c.sparse:
			bytes += 12 * int64(len(c.rows))
		case c.Type == Text:
			bytes += 4 * int64(c.Len())
			for _, level := range c.levels {
				bytes += 16 + int64(len(level))
			}
		default:
			bytes += 8 * int64(c.Len())
		}
	}
	return bytes
}

// Density is the share of the table's cells that are stored.
func (t *Table) Density() float64 {
	stored := 0
	for _, c := range t.Columns {
		if c.sparse {
			stored += len(c.rows)
		} else {
			stored += c.Len()
		}
	}
	return float64(stored) / float64(t.Rows()*len(t.Columns))
}
