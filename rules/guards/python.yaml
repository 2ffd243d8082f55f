# Locks, elections and claims. docs/guards.md explains the keys. Earlier entries win.

- name: schedlint
  title: a schedlint lock
  lock: ["schedlint.runtime.*.{singleton,lock}", "~*locks.singleton"]
  params: [name]
  key: name
  keyed_by: key
  lease: {lock_at_most_for: 1}
  default_lease: 300
  hold: lock_at_least_for
  every: every
  renews: true
  dialect: schedlint
  local_if: "sqlite:///(?!:memory:)"

# Redis

- name: redis-py
  title: a Redis lock
  store: Redis
  lock: ["{redis,aioredis,valkey,coredis}.*.lock", "django_redis.*.lock", "flask_redis.*.lock", "~*{redis,valkey}*.lock"]
  params: [name, timeout, sleep, blocking, blocking_timeout]
  <<: &redis-py
    # Newer releases of the sync client put `sleep` first, but whoever passes a bare False means `blocking`.
    acquire_params: [blocking, blocking_timeout]
    key: name
    lease: {timeout: 1}
    expiry: lease
    waits: true
    blocking: blocking
    wait_limit: blocking_timeout
    renew: [extend, reacquire]

- name: redis-py
  title: a Redis lock
  store: Redis
  lock: ["{redis,valkey}.*.lock.Lock", "{redis,valkey}.lock.Lock"]
  params: [redis, name, timeout, sleep, blocking, blocking_timeout]
  <<: *redis-py

- name: django-redis
  title: a Redis lock
  store: Redis
  lock: django.core.cache.*.lock
  params: [name, version, timeout, sleep, blocking, blocking_timeout]
  <<: *redis-py
  key: [name, key]
  lease: {timeout: 1, expire: 1}
  renews: auto_renewal

- name: redis-set-nx
  title: a Redis key with `SET NX`
  store: Redis
  call: ["~*.{set,aset,set_*,*_set,*_set_*}"]
  when: {nx: true}
  params: [name, value, ex, px, nx]
  whole_lease: true
  lease: {ex: 1, px: 0.001, ttl: 1, timeout: 1, expire: 1, exat: null, pxat: null}
  <<: &key
    key: [name, key]
    expiry: lease
    release: [delete, adelete, unlink, getdel, delete_many, eval, evalsha]
    checks_owner: false
    renew: [expire, pexpire, expireat, touch, atouch, setex, psetex]
    other_uses: true

- name: redis-set-nx
  title: a Redis key with `SET NX`
  store: Redis
  call: "~*.set"
  when: {exist: SET_IF_NOT_EXIST}
  params: [key, value]
  lease: {expire: 1, pexpire: 0.001}
  <<: *key

- name: redis-setnx
  title: a Redis key with `SETNX`
  store: Redis
  call: ["~*.setnx"]
  params: [name, value]
  <<: *key

- name: python-redis-lock
  title: a Redis lock
  store: Redis
  lock: redis_lock.Lock
  params: [redis_client, name, expire, id, auto_renewal, strict, signal_expire, blocking]
  acquire_params: [blocking, timeout]
  key: name
  lease: {expire: 1}
  expiry: lease
  renews: auto_renewal
  renew: extend
  release: [release, reset]
  forces: reset
  waits: true
  blocking: blocking
  wait_limit: timeout

- name: pottery
  title: a Redlock
  store: Redis
  lock: pottery.*.{Redlock,AIORedlock,synchronize}
  acquire_params: [blocking, timeout]
  key: key
  lease: {auto_release_time: 1}
  default_lease: 10
  renew: extend
  waits: true
  blocking: [blocking, context_manager_blocking]
  wait_limit: [timeout, context_manager_timeout]

- name: aioredlock
  title: a Redlock
  store: Redis
  lock: aioredlock.*.lock
  call: aioredlock.*.lock
  params: [resource, lock_timeout]
  key: resource
  lease: {lock_timeout: 1}
  loser: raises
  release: [unlock, release]
  renew: extend

- name: redlock
  title: a Redlock
  store: Redis
  lock: redlock.*.{RedLock,create_lock}
  call: redlock.*.lock
  params: [resource]
  key: resource
  lease: {ttl: 0.001}
  release: [unlock, release]

- name: sherlock
  title: a sherlock lock
  lock: sherlock.*.{Lock,RedisLock,EtcdLock,MCLock,KubernetesLock}
  params: [lock_name]
  acquire_params: [blocking]
  key: lock_name
  lease: {expire: 1}
  renew: renew
  waits: 10
  blocking: blocking
  wait_limit: timeout

# Caches

- name: django-cache
  title: a cache key with `add`
  store: the Django cache
  call: django.core.cache.*.{add,aadd}
  params: [key, value, timeout]
  <<: *key
  lease: {timeout: 1}
  dialect: django-cache

- name: cache-add
  title: a cache key with `add`
  call: ["{pymemcache,memcache,pylibmc,bmemcached,aiomcache}.*.add", "{flask_caching,cachelib}.*.add"]
  params: [key, value, timeout]
  <<: *key
  lease: {timeout: 1, expire: 1, time: 1, exptime: 1}
  expiry: null
  local_if: simple|filesystem

# Databases

- name: django-pglocks
  title: a PostgreSQL advisory lock
  store: PostgreSQL
  lock: "{django_pglocks,django_pg_utils}.*.{advisory_lock,async_advisory_lock}"
  params: [lock_id, shared, wait]
  unless: {shared: true}
  key: lock_id
  expiry: connection
  waits: true
  blocking: wait
  block_loser: result

- name: django-pglock
  title: a PostgreSQL advisory lock
  store: PostgreSQL
  lock: pglock.advisory
  when: {side_effect: "Skip|Raise"}
  <<: &pglock
    params: [lock_id]
    unless: {shared: true}
    key: lock_id
    expiry: connection
    waits: true
    wait_limit: timeout

- name: django-pglock
  title: a PostgreSQL advisory lock
  store: PostgreSQL
  lock: pglock.advisory
  <<: *pglock
  block_loser: result
  decorator_loser: raises

- name: postgresql
  title: a PostgreSQL advisory lock
  store: PostgreSQL
  call: ["~*.pg_try_advisory_lock"]
  sql: \bpg_try_advisory_lock\s*\(
  <<: &advisory
    params: [id]
    key: id
    expiry: connection
    release: [pg_advisory_unlock, pg_advisory_unlock_all, close]

- name: postgresql
  title: a PostgreSQL advisory lock
  store: PostgreSQL
  call: ["~*.pg_advisory_lock"]
  sql: \bpg_advisory_lock\s*\(
  <<: *advisory
  waits: true

- name: postgresql
  title: a PostgreSQL advisory lock
  store: PostgreSQL
  call: ["~*.pg_try_advisory_xact_lock"]
  sql: \bpg_try_advisory_xact_lock\s*\(
  <<: *advisory
  expiry: transaction

- name: postgresql
  title: a PostgreSQL advisory lock
  store: PostgreSQL
  call: ["~*.pg_advisory_xact_lock"]
  sql: \bpg_advisory_xact_lock\s*\(
  <<: *advisory
  expiry: transaction
  waits: true

- name: mysql
  title: a MySQL named lock
  store: MySQL
  sql: \bget_lock\s*\([^)]*,\s*(-\d|[5-9]|\d\d)
  expiry: connection
  name_limit: 64
  release: [release_lock, close]
  waits: true

- name: mysql
  title: a MySQL named lock
  store: MySQL
  call: ["~*func.{get_lock,GET_LOCK}"]
  sql: \bget_lock\s*\(
  params: [name]
  key: name
  name_limit: 64
  expiry: connection
  release: [release_lock, close]

- name: django-mysql
  title: a MySQL named lock
  store: MySQL
  lock: django_mysql.locks.Lock
  params: [name, acquire_timeout]
  key: name
  expiry: connection
  waits: 10
  wait_limit: acquire_timeout
  loser: raises

- name: sql-server
  title: a SQL Server application lock
  store: SQL Server
  sql: \bsp_getapplock\b
  expiry: connection
  waits: null
  release: [sp_releaseapplock, close]

- name: row-lock
  title: a row lock with `NOWAIT`
  call: ["~*.{select_for_update,with_for_update}"]
  when: {nowait: true}
  sql: \bfor update nowait\b
  expiry: transaction
  loser: raises

- name: row-lock
  title: a row of a lock table
  sql: \bfrom (\w+_)?(locks?|mutex)\b.*\bfor update;?$
  expiry: transaction
  waits: true

# Task queues

- name: huey
  title: huey's task lock
  lock: ["{huey.RedisHuey,huey.RedisExpireHuey,huey.PriorityRedisHuey,huey.contrib.djhuey}.lock_task"]
  <<: &huey
    params: [lock_name, ttl]
    key: lock_name
    lease: {ttl: 1}
    loser: raises
  expiry: lease
  expires_if: [flush_locks, flush-locks]

- name: huey
  title: huey's task lock
  lock: ["huey.*.lock_task", "~*.lock_task"]
  <<: *huey
  local_if: (Memory|Sqlite|File)Huey

- name: celery-once
  title: celery-once's lock
  lock: ["~*.{task,shared_task}"]
  when: {base: "^celery_once\\."}

- name: celery-singleton
  title: celery-singleton's lock
  lock: ["~*.{task,shared_task}"]
  when: {base: "^celery_singleton\\."}
  lease: {lock_expiry: 1}
  expiry: lease
  expires_if: [lock_expiry, LOCK_EXPIRY, clear_locks]

- name: dramatiq
  title: dramatiq's concurrency limit
  lock: dramatiq.*.ConcurrentRateLimiter.acquire
  when: {raise_on_failure: false}
  block_loser: result

- name: dramatiq
  title: dramatiq's concurrency limit
  lock: dramatiq.*.ConcurrentRateLimiter.acquire

- name: procrastinate
  title: procrastinate's lock
  lock: procrastinate.*.task
  when: {lock: "."}
  key: lock

# Coordination services

- name: tooz
  title: a tooz lock
  lock: ["tooz.*.get_lock", "~*coordinator.get_lock"]
  params: [name]
  acquire_params: [blocking]
  key: name
  expiry: connection
  waits: true
  blocking: blocking
  local_if: (file|ipc)://

- name: kazoo
  title: a ZooKeeper lock
  store: ZooKeeper
  lock: kazoo.*.Lock
  params: [path]
  acquire_params: [blocking, timeout]
  key: path
  expiry: connection
  waits: true
  blocking: blocking
  wait_limit: timeout

- name: kazoo
  title: a ZooKeeper lease
  store: ZooKeeper
  call: kazoo.*.NonBlockingLease
  params: [path, duration]
  key: path
  lease: {duration: 1}

- name: etcd3
  title: an etcd lock
  store: etcd
  lock: "{etcd3,etcd3gw}.*.{lock,Lock}"
  params: [name, ttl]
  acquire_params: [timeout]
  key: name
  lease: {ttl: 1}
  default_lease: 60
  renew: refresh
  waits: null
  wait_limit: timeout

- name: consul
  title: a Consul lock
  store: Consul
  call: ["consul.*.kv.put", "~*.kv.put"]
  when: {acquire: "."}
  params: [key]
  key: key
  expiry: connection

- name: kazoo
  title: a ZooKeeper election
  kind: leader
  runs: kazoo.*.Election.run

- name: tooz
  title: a tooz election
  kind: leader
  runs: ["tooz.*.watch_elected_as_leader", "~*.watch_elected_as_leader"]

- name: kubernetes
  title: a Kubernetes leader election
  kind: leader
  runs: "{kubernetes,kubernetes_asyncio}.*.electionconfig.Config"

# Claims

- name: skip-locked
  title: rows with `SKIP LOCKED`
  kind: claim
  call: ["~*.{select_for_update,with_for_update,*lock*}", "~*lock*"]
  when: {skip_locked: true}
  sql: \bskip locked\b|\breadpast\b
  loser: nothing

- name: locked-rows
  title: rows that it locks and then changes
  kind: claim
  call: ["~*.{select_for_update,with_for_update}"]
  sql: \bwhere\b.*\bfor update\b
  loser: nothing
  rewrites: true

- name: conditional-update
  title: rows with a conditional update
  kind: claim
  call:
    - "~*.{filter,filter_by,exclude}.*.{update,aupdate}"
    - "~*update.*.where"
    - "~*.{find_one_and_update,find_one_and_delete,find_and_modify,update_one}"
  sql: ^(with .*)?update\b.*\bwhere\b|^delete\b.*\breturning\b
  loser: count

- name: unique-insert
  title: a row with a unique insert
  kind: claim
  call: ["~*.on_conflict_do_nothing"]
  sql: ^insert (ignore|or ignore)\b|^insert\b.*\b(on conflict|not exists)\b
  loser: count

- name: unique-insert
  title: a row with `get_or_create`
  kind: claim
  call: ["~*.{get_or_create,aget_or_create}"]
  loser: second

- name: unique-insert
  title: a row with a unique insert
  kind: claim
  call: ["~*.{create,acreate,add,insert,insert_one,save,put_item,commit,flush}"]
  sql: ^insert\b
  loser: raises
  caught: Integrity|Unique|Duplicate|ConditionalCheck

- name: conditional-update
  title: an item with a conditional write
  kind: claim
  call: ["~*.{put_item,update_item}"]
  when: {ConditionExpression: "."}
  loser: raises
  caught: ClientError|ConditionalCheck

- name: queue
  title: items from a shared queue
  kind: claim
  call:
    - "{redis,valkey,aioredis,django_redis}.*.{lpop,rpop,spop,zpopmin,zpopmax,lmove,rpoplpush,xreadgroup}"
    - "{boto3,aioboto3,aiobotocore}.*.{receive_message,receive_messages}"
    - "~*.basic_get"
  loser: nothing

- name: queue
  title: items from a shared queue
  kind: claim
  call: ["{redis,valkey,aioredis,django_redis}.*.{zrem,srem}"]
  loser: count

- name: first-comer
  title: a turn with `SADD` or `INCR`
  kind: claim
  call: ["{redis,valkey,aioredis,django_redis}.*.{sadd,incr}"]
  loser: count

- name: schedlint
  title: a key with `claim`
  kind: claim
  call: ["schedlint.runtime.*.{claim,claim_async}"]
  dialect: schedlint

- name: schedlint
  title: a key with `once`
  kind: claim
  lock: ["schedlint.runtime.*.once"]
  dialect: schedlint

- name: schedlint
  title: a run for each date with `batch`
  kind: claim
  lock: ["schedlint.runtime.*.batch"]
  dialect: schedlint

# Locks that span one process or one host

- name: threading
  title: a thread lock
  scope: process
  lock:
    - threading.{Lock,RLock,Semaphore,BoundedSemaphore}
    - "{asyncio,anyio,trio}.*.{Lock,Semaphore,BoundedSemaphore}"
    - "{gevent,eventlet}.*.{RLock,Semaphore,BoundedSemaphore}"
  <<: &mutex
    acquire_params: [blocking, timeout]
    waits: true
    blocking: [blocking, block]
    wait_limit: timeout

- name: multiprocessing
  title: a multiprocessing lock
  scope: host
  lock: ["multiprocessing.*.{Lock,RLock,Semaphore}", uwsgidecorators.lock]
  <<: *mutex

- name: oslo.concurrency
  title: an oslo lock
  scope: host
  lock: oslo_concurrency.lockutils.{synchronized,lock}
  when: {external: true}
  waits: true

- name: oslo.concurrency
  title: an oslo lock
  scope: process
  lock: ["oslo_concurrency.lockutils.{synchronized,lock}", oslo_concurrency.lockutils.synchronized_with_prefix.__call__]
  waits: true

- name: filelock
  title: a file lock
  scope: host
  lock:
    - filelock.*.*FileLock
    - sherlock.*.FileLock
    - portalocker.*.{Lock,RLock,TemporaryFileLock}
    - "{lockfile,pid,pidfile}.*.{LockFile,FileLock,PIDLockFile,PidFile,PIDFile,pidfile}"
    - flufl.lock.Lock
  call: ["zc.lockfile.LockFile", "tendo.singleton.SingleInstance", "portalocker.lock"]
  loser: raises

- name: fasteners
  title: a file lock
  scope: host
  lock: fasteners.*.{InterProcessLock,interprocess_locked}
  <<: *mutex

- name: fcntl
  title: a file lock
  scope: host
  call: ["fcntl.{flock,lockf}", msvcrt.locking]
  params: [file, operation]
  unless: {operation: LOCK_UN|LOCK_SH|LK_UNLCK}
  loser: raises
  release: [flock, lockf, close]

- name: lock-file
  title: a lock file
  scope: host
  call: [os.open, builtins.open]
  params: [path, mode]
  when: {mode: "O_EXCL|^x"}
  <<: &lock-file
    key: [path, file]
    loser: raises
    release: [remove, unlink, rmdir]
    other_uses: true

- name: lock-file
  title: a lock file
  scope: host
  call: ["os.path.{exists,isfile}", "pathlib.*.{exists,is_file}"]
  params: [path]
  named: \.(lock|lck)\b|lock_?(file|path)
  <<: *lock-file
  loser: result

- name: lock-file
  title: a lock file
  scope: host
  call: [os.mkdir]
  params: [path]
  caught: FileExistsError
  named: lock
  <<: *lock-file

- name: socket
  title: a local port
  scope: host
  call: socket.socket.bind
  loser: raises
  caught: Error|error|Exception

# Locks of unknown make, known by their names alone. Nothing is said of their defects.

- name: named
  title: a Redis key with a script
  guess: true
  sql: redis\.call\(.set(nx|.*\bnx\b)

- name: named
  title: a lock
  guess: true
  lock:
    - "~*.{lock,*_lock,*Lock,lock_*,locked,*_locked,*mutex*,*Mutex,synchronized}"
  call: "~*.{acquire_lock,acquire_*_lock,try_lock,try_*_lock,try_acquire*,obtain_lock,acquire_lease}"
  params: [name]
  key: name
  waits: null

- name: named
  title: a lock
  guess: true
  lock: "~*.{*distributed*lock*,*Distributed*Lock,single_instance*,singleton_task,singleton_job,only_one*}"
  waits: null

- name: named
  title: the lock of its task class
  guess: true
  lock: ["~*.{task,shared_task}"]
  when: {base: "Lock|Singleton|Once|Exclusive"}

- name: named
  title: an election
  kind: leader
  guess: true
  lock: "~*.{leader_only,only_leader,only_on_leader,if_leader,require_leader,requires_leader}"
