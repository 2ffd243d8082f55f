-- Format 1, as users have it. Never edit this file: a new format gets a folder of its own.
CREATE TABLE IF NOT EXISTS shedlock (
    name VARCHAR(64) NOT NULL PRIMARY KEY,
    lock_until TIMESTAMP NOT NULL,
    locked_at TIMESTAMP NOT NULL,
    locked_by VARCHAR(255) NOT NULL
);
CREATE TABLE IF NOT EXISTS schedlint_keys (
    name VARCHAR(255) NOT NULL,
    created_at TIMESTAMP NOT NULL,
    doubt_at TIMESTAMP,
    owner VARCHAR(255),
    error TEXT,
    format_1 SMALLINT,
    PRIMARY KEY (name)
);
CREATE TABLE IF NOT EXISTS schedlint_runs (
    job VARCHAR(64) NOT NULL,
    business_date VARCHAR(10) NOT NULL,
    status VARCHAR(16) NOT NULL,
    total BIGINT NOT NULL DEFAULT 0,
    succeeded BIGINT NOT NULL DEFAULT 0,
    failed BIGINT NOT NULL DEFAULT 0,
    retries BIGINT NOT NULL DEFAULT 0,
    created_at TIMESTAMP NOT NULL,
    overdue_at TIMESTAMP NOT NULL,
    started_at TIMESTAMP,
    finished_at TIMESTAMP,
    revision BIGINT NOT NULL DEFAULT 0,
    format_1 SMALLINT,
    PRIMARY KEY (job, business_date)
);
CREATE TABLE IF NOT EXISTS schedlint_shards (
    job VARCHAR(64) NOT NULL,
    business_date VARCHAR(10) NOT NULL,
    number INTEGER NOT NULL,
    first_id BIGINT NOT NULL,
    last_id BIGINT NOT NULL,
    modulus INTEGER NOT NULL,
    status VARCHAR(16) NOT NULL,
    total BIGINT NOT NULL DEFAULT 0,
    succeeded BIGINT NOT NULL DEFAULT 0,
    failed BIGINT NOT NULL DEFAULT 0,
    attempts BIGINT NOT NULL DEFAULT 0,
    forgiven BIGINT NOT NULL DEFAULT 0,
    failures TEXT,
    owner VARCHAR(255),
    due_at TIMESTAMP,
    sent_at TIMESTAMP,
    started_at TIMESTAMP,
    finished_at TIMESTAMP,
    revision BIGINT NOT NULL DEFAULT 0,
    format_1 SMALLINT,
    PRIMARY KEY (job, business_date, number)
);
