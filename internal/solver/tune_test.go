package solver
var seeds = int(tune("SEEDS", 60))
