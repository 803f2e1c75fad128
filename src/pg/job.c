/* Jobs, and base/work.h on top of them. */
#include "postgres.h"

#include "access/xact.h"
#include "miscadmin.h"
#include "utils/guc.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "pg/job.h"
#include "pg/settings.h"

#define PROGRESS_MARK " [envyfree: "
#define PROGRESS_EVERY_MS 100
#define PROGRESS_NAME_LENGTH 20

/* Smaller allocations skip the walk over the job's contexts. */
#define COUNTED_ALLOCATION_BYTES 4096

#define ZEROED_AT_ONCE ((size_t) 16 * 1024 * 1024)

static const char job_context_name[] = "envyfree job";

Job
job_begin(void)
{
	Job job = {.caller_memory = CurrentMemoryContext, .settings_level = NewGUCNestLevel()};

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
	AtEOXact_GUC(true, job->settings_level);
}

static size_t
checked_size(MemoryContext context, size_t count, size_t size, size_t released)
{
	double bytes = (double) count * (double) size;

	if (bytes < COUNTED_ALLOCATION_BYTES)
		return count * size;
	while (context && context->name != job_context_name)
		context = context->parent;
	check_memory(bytes + (context ? MemoryContextMemAllocated(context, true) - released : 0));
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

void
work_check_interrupts(void)
{
	CHECK_FOR_INTERRUPTS();
}

/* application_name needs no preloading, and a second connection sees it in pg_stat_activity. */
void
work_progress(const char *phase, double done, double total)
{
	static TimestampTz last_shown;

	CHECK_FOR_INTERRUPTS();

	TimestampTz now = GetCurrentTimestamp();
	TimestampTz since = Max(last_shown, GetCurrentStatementStartTimestamp());

	if (!TimestampDifferenceExceeds(since, now, PROGRESS_EVERY_MS))
		return;
	last_shown = now;

	const char *mark = strstr(application_name, PROGRESS_MARK);
	int kept = (int) (mark ? (size_t) (mark - application_name) : strlen(application_name));
	char name[NAMEDATALEN];

	snprintf(name, sizeof(name), "%.*s" PROGRESS_MARK "%s %.0f%%]", Min(kept, PROGRESS_NAME_LENGTH),
	         application_name, phase, total > 0 ? 100 * done / total : 0);
	set_config_option("application_name", name, PGC_USERSET, PGC_S_SESSION, GUC_ACTION_SAVE, true,
	                  0, false);
}
