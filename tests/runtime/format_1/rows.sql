-- Format 1, as users have it. Never edit this file: a new format gets a folder of its own.
INSERT INTO schedlint_keys (name, created_at, doubt_at, owner, error) VALUES
    ('reward:2026-03-01:7', '2026-03-01 02:00:01', NULL, NULL, NULL),
    ('reward:zo?~caf1c5ce8472e7f96b1f38b2c8ae5f022e215604cc460bd62c37882841c38f43', '2026-03-01 02:00:01', NULL, NULL, NULL),
    ('mail:1', '2026-03-01 02:00:02', NULL, 'web-1:9:ab', NULL),
    ('mail:2', '2026-03-01 02:00:03', '2026-03-01 02:00:04', 'web-1:9:cd', 'TimeoutError');
INSERT INTO schedlint_runs (job, business_date, status, total, succeeded, failed, retries, created_at, overdue_at, started_at, finished_at, revision) VALUES
    ('settle', '2026-03-01', 'partial-success', 10, 9, 1, 1, '2026-03-02 02:00:00', '2026-03-02 03:00:00', '2026-03-02 02:00:01', '2026-03-02 02:00:09', 4),
    ('settle', '2026-03-02', 'running', 10, 10, 0, 0, '2026-03-03 02:00:00', '2026-03-03 03:00:00', '2026-03-03 02:00:01', NULL, 3);
INSERT INTO schedlint_shards (job, business_date, number, first_id, last_id, modulus, status, total, succeeded, failed, attempts, forgiven, failures, owner, due_at, sent_at, started_at, finished_at, revision) VALUES
    ('settle', '2026-03-01', 0, 1, 10, 1, 'partial-success', 10, 9, 1, 2, 0, '[{"kind": "non-retryable", "item": "4", "error": "NonRetryable: closed"}]', 'web-1:9:ef', NULL, NULL, '2026-03-02 02:00:01', '2026-03-02 02:00:09', 4),
    ('settle', '2026-03-02', 0, 11, 20, 1, 'success', 10, 10, 0, 1, 0, '[]', 'web-2:9:ab', NULL, '2026-03-03 02:00:00', '2026-03-03 02:00:01', '2026-03-03 02:00:05', 2),
    ('settle', '2026-03-02', 1, 21, 30, 1, 'running', 0, 0, 0, 1, 0, NULL, 'web-2:9:cd', '2026-03-03 02:05:05', '2026-03-03 02:00:00', '2026-03-03 02:00:05', NULL, 1);
