# Databases and shared caches. The format is described in docs/effects.md.
# A method that a framework implements is matched by its annotations, and then as `<supertype or class annotation>.<name>`.

- effect: sql
  label: runs SQL
  calls:
    - org.springframework.jdbc.*.{update,batchUpdate,execute,query*,sql}
    - org.springframework.r2dbc.*.sql
    - "{jakarta,javax}.persistence.*.{createQuery,createNativeQuery}"
    - org.hibernate.*.{createQuery,createNativeQuery,createMutationQuery,createSQLQuery}
    - java.sql.*.{prepareStatement,prepareCall,execute,executeUpdate,executeQuery}
    - org.jooq.*.{execute,fetch,query}
    - org.jdbi.*.{createUpdate,createQuery,execute,prepareBatch,SqlUpdate,SqlQuery}
    - kotliquery.queryOf
    - "*.{Query,NativeQuery}"
    - org.apache.ibatis.annotations.{Select,Insert,Update,Delete}
    - ~*{jdbc,template,db,database}*.{update,batchUpdate,query,queryFor*}

- effect: db-write
  label: inserts or updates rows by key
  repeatable: true
  calls:
    - org.jooq.*.{onConflict*,onDuplicateKey*,mergeInto}
    - "{org.springframework.data,com.baomidou,org.apache.ibatis,org.jetbrains.exposed}.*.{upsert*,saveOrUpdate*,insertOrUpdate*,insertIgnore}"
    - "{jakarta,javax}.persistence.*.merge"
- effect: db-write
  label: adds to a counter
  calls:
    - "{org.springframework.data,org.redisson,redis.clients,io.lettuce}.*.{increment*,decrement*,incr*,decr*,addAndGet}"
- effect: db-write
  label: inserts rows
  calls:
    - "{org.springframework.data,com.baomidou,org.apache.ibatis,org.mybatis,tk.mybatis,com.mybatisflex,io.quarkus,io.micronaut.data}.*.{insert*,saveBatch}"
    - "{org.apache.ibatis,com.baomidou}.*.{add*,save*,create*,batchInsert*}"
    - "{jakarta,javax}.persistence.*.persist"
    - org.hibernate.*.{persist,save}
    - org.jooq.*.{insertInto,batchInsert}
    - org.jetbrains.exposed.*.{insert*,batchInsert}
    - org.springframework.jdbc.core.simple.SimpleJdbcInsert.*.execute*
    - com.mongodb.*.{insertOne,insertMany,bulkWrite}
    - ~*{repository,repo,dao,mapper}.{insert*,create*,add*,batchInsert*}
- effect: db-write
  label: saves rows
  new-row-repeats: true
  repeatable: true
  calls:
    - org.springframework.data.*.{save,saveAll,saveAndFlush,saveAllAndFlush}
    - ~*{repository,repo,dao}.save*
- effect: db-write
  label: deletes rows
  repeatable: true
  calls:
    - "{org.springframework.data,com.baomidou,org.apache.ibatis,org.mybatis,tk.mybatis,com.mybatisflex,org.jetbrains.exposed,com.mongodb}.*.{delete*,remove*,purge*,clean*,clear*}"
    - "{jakarta,javax}.persistence.*.remove"
    - org.jooq.*.{delete,deleteFrom,truncate}
    - org.springframework.session.*.cleanUpExpiredSessions
    - ~*{repository,repo,dao,mapper}.{delete*,remove*,purge*,clean*}
- effect: db-write
  label: updates rows
  repeatable: true
  calls:
    - "{org.springframework.data,com.baomidou,org.apache.ibatis,org.mybatis,tk.mybatis,com.mybatisflex,org.jetbrains.exposed,com.mongodb}.*.{update*,batchUpdate*,lambdaUpdate,findAndModify,findOneAndUpdate,replaceOne,mark*}"
    - org.springframework.data.*.Modifying
    - "{jakarta,javax}.persistence.*.executeUpdate"
    - org.jooq.*.{update,batchUpdate,store}
    - "{co.elastic,org.elasticsearch,org.opensearch}.*.{index,bulk,update,delete,deleteByQuery}"
    - ~*{repository,repo,dao,mapper}.{update*,mark*}
- effect: db-write
  label: writes to Redis
  incidental: true
  repeatable: true
  calls:
    - "{org.springframework.data.redis,org.redisson,redis.clients,io.lettuce}.*.{set,setex,setEx,put,putAll,hset,hSet,hmset,hMSet,hDel,add,sadd,sAdd,zadd,zAdd,expire,del}"
    - ~*.{hMSet,hSet,hDel,sAdd,zAdd,setEx}

- effect: shared-read
  label: reads shared rows
  whole-table: true
  without-arguments: true
  calls:
    - "{org.springframework.data,com.baomidou,org.apache.ibatis,tk.mybatis,org.jetbrains.exposed}.*.{findAll,selectAll,list}"
    - ~*{repository,repo}.findAll
    - org.jooq.*.{selectFrom,from}.fetch
- effect: shared-read
  label: reads shared rows
  whole-table: true
  calls:
    - org.springframework.data.mongodb.core.{MongoTemplate,MongoOperations}.findAll
    - org.jooq.*.{selectFrom,from}.fetchInto
- effect: shared-read
  label: reads shared rows
  calls:
    - "{org.springframework.data,com.baomidou,org.apache.ibatis,org.mybatis,tk.mybatis,com.mybatisflex,org.jooq,com.mongodb,org.jetbrains.exposed,org.redisson,redis.clients}.*.{find*,get*,read*,select*,query*,search*,count*,exists*,list*,page,stream*,lambdaQuery,entries,members,keys,range,fetch*,leftPop,rightPop}"
    - "{jakarta,javax}.persistence.*.{find,getResultList,getSingleResult}"
    - ~*{repository,repo,dao,mapper}.{find*,select*,query*,count*,exists*,list*,get*}
