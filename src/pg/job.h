/*
 * A job is one call's long work. It owns the memory that counts against envyfree.max_memory,
 * and the progress shown in pg_stat_activity. After an error both are undone.
 */
#ifndef ENVYFREE_PG_JOB_H
#define ENVYFREE_PG_JOB_H

#include "core/base/work.h"

typedef struct Job
{
	MemoryContext memory;
	MemoryContext caller_memory;
} Job;

/* Makes the job's memory the current context. */
extern Job job_begin(void);

/* Frees the job's memory: build results in caller_memory. */
extern void job_end(Job *job);

/* The same, keeping a copy of a result that was built in the job's memory. */
extern Datum job_end_with(Job *job, const void *varlena);

/* The bytes of the job that the current context belongs to, and of all large aggregate states. */
extern double job_memory_used(void);

#endif
