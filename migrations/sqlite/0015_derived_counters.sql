-- Counters that a project computes from others.
CREATE TABLE derived_counter (
    project_id TEXT NOT NULL REFERENCES project (id) ON DELETE CASCADE,
    name TEXT NOT NULL,
    formula TEXT NOT NULL,
    unit TEXT NOT NULL,
    PRIMARY KEY (project_id, name)
);
