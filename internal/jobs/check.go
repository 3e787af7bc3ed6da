package jobs

// Check asks a runner to check a model's version on a version of its dataset.
type Check struct {
	Model          string `json:"model"`
	Version        int    `json:"version"`
	DatasetVersion int    `json:"dataset_version"`
}

// Kind names the job in River's table.
func (Check) Kind() string { return "check" }
