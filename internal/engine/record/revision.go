package record

// EngineRevision rises with every change that alters what a run finds from the
// same spec and data. A version can be reproduced only by its own revision.
const EngineRevision = 2

// FirstBuildOf names the first release that has an engine revision, or returns
// "" for a revision that this build does not know.
func FirstBuildOf(revision int) string {
	return map[int]string{1: "0.1.0", 2: "0.2.0"}[revision]
}
