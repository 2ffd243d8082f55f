-- Format 1, as users have it. Never edit this file: a new format gets a folder of its own.
CREATE TABLE IF NOT EXISTS shedlock (
    name VARCHAR(64) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin NOT NULL PRIMARY KEY,
    lock_until DATETIME(6) NOT NULL,
    locked_at DATETIME(6) NOT NULL,
    locked_by VARCHAR(255) NOT NULL
) ENGINE=InnoDB;
CREATE TABLE IF NOT EXISTS schedlint_keys (
    name VARCHAR(255) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin NOT NULL,
    created_at DATETIME(6) NOT NULL,
    doubt_at DATETIME(6),
    owner VARCHAR(255),
    error MEDIUMTEXT,
    format_1 SMALLINT,
    PRIMARY KEY (name),
    KEY (doubt_at)
) ENGINE=InnoDB;
CREATE TABLE IF NOT EXISTS schedlint_runs (
    job VARCHAR(64) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin NOT NULL,
    business_date VARCHAR(10) NOT NULL,
    status VARCHAR(16) NOT NULL,
    total BIGINT NOT NULL DEFAULT 0,
    succeeded BIGINT NOT NULL DEFAULT 0,
    failed BIGINT NOT NULL DEFAULT 0,
    retries BIGINT NOT NULL DEFAULT 0,
    created_at DATETIME(6) NOT NULL,
    overdue_at DATETIME(6) NOT NULL,
    started_at DATETIME(6),
    finished_at DATETIME(6),
    revision BIGINT NOT NULL DEFAULT 0,
    format_1 SMALLINT,
    PRIMARY KEY (job, business_date)
) ENGINE=InnoDB;
CREATE TABLE IF NOT EXISTS schedlint_shards (
    job VARCHAR(64) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin NOT NULL,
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
    failures MEDIUMTEXT,
    owner VARCHAR(255),
    due_at DATETIME(6),
    sent_at DATETIME(6),
    started_at DATETIME(6),
    finished_at DATETIME(6),
    revision BIGINT NOT NULL DEFAULT 0,
    format_1 SMALLINT,
    PRIMARY KEY (job, business_date, number)
) ENGINE=InnoDB;
