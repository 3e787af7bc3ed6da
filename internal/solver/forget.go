package solver

// Forget drops the verdicts on separation that earlier fits left. They are all
// that a problem keeps which could change a later fit, and not just hasten it.
func (p *Problem) Forget() {
	p.overlapping, p.separating = nil, nil
	if p.detour != nil {
		p.detour.overlapping, p.detour.separating = nil, nil
	}
	for _, other := range p.under {
		other.Forget()
	}
}
