/* Jobs, and base/work.h on top of them. */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "pg/job.h"
#include "pg/progress.h"
#include "pg/settings.h"
#include "pg/state.h"

/* Adding up a job's contexts takes longer than a turn of the tightest loops. */
#define TURNS_PER_MEMORY_CHECK 32

#define ZEROED_AT_ONCE ((size_t) 16 * 1024 * 1024)

static const char job_context_name[] = "envyfree job";

Job
job_begin(void)
{
	Job job = {.caller_memory = CurrentMemoryContext};

	job.memory =
	    AllocSetContextCreateInternal(job.caller_memory, job_context_name, ALLOCSET_DEFAULT_SIZES);
	MemoryContextSwitchTo(job.memory);
	return job;
}

void
job_end(Job *job)
{
	MemoryContextSwitchTo(job->caller_memory);
	MemoryContextDelete(job->memory);
	progress_end();
}

Datum
job_end_with(Job *job, const void *varlena)
{
	void *copy =
	    memcpy(MemoryContextAlloc(job->caller_memory, VARSIZE(varlena)), varlena, VARSIZE(varlena));

	job_end(job);
	return PointerGetDatum(copy);
}

/* 0 outside a job. */
static double
memory_used(MemoryContext context)
{
	while (context && context->name != job_context_name)
		context = context->parent;
	return context ? (double) (MemoryContextMemAllocated(context, true) + state_large_bytes()) : 0;
}

double
job_memory_used(void)
{
	return memory_used(CurrentMemoryContext);
}

static size_t
checked_size(MemoryContext context, size_t count, size_t size, size_t released)
{
	check_memory((double) count * (double) size + Max(0, memory_used(context) - (double) released));
	return count * size;
}

void *
work_zero(void *memory, size_t bytes)
{
	size_t done = 0;

	for (; bytes - done > ZEROED_AT_ONCE; done += ZEROED_AT_ONCE)
	{
		memset((char *) memory + done, 0, ZEROED_AT_ONCE);
		CHECK_FOR_INTERRUPTS();
	}
	memset((char *) memory + done, 0, bytes - done);
	return memory;
}

void *
work_alloc(size_t count, size_t size)
{
	size_t bytes = checked_size(CurrentMemoryContext, count, size, 0);

	return work_zero(palloc_extended(bytes, MCXT_ALLOC_HUGE), bytes);
}

void *
work_resize(void *memory, size_t count, size_t size)
{
	return repalloc_huge(memory, checked_size(GetMemoryChunkContext(memory), count, size,
	                                          GetMemoryChunkSpace(memory)));
}

void
work_free(void *memory)
{
	pfree(memory);
}

/* Every long loop comes here, so what one piles up in small pieces is counted too. */
void
work_check_interrupts(void)
{
	static unsigned turns;

	CHECK_FOR_INTERRUPTS();
	if (++turns % TURNS_PER_MEMORY_CHECK == 0)
		check_memory(job_memory_used());
}
