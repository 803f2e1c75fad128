#include "postgres.h"

#include "commands/tablespace.h"
#include "miscadmin.h"
#include "utils/memutils.h"

#include "core/base/work.h"
#include "pg/settings.h"
#include "pg/spool.h"

#define FIRST_CAPACITY 2048

void
spool_begin(Spool *spool)
{
	*spool = (Spool){.chunk = work_alloc(FIRST_CAPACITY, 1),
	                 .capacity = FIRST_CAPACITY,
	                 .spill_size = (size_t) spill_memory_kb() * 1024};
}

void
spool_end(Spool *spool)
{
	if (spool->file)
		BufFileClose(spool->file);
	work_free(spool->chunk);
}

static void
write_chunk(Spool *spool)
{
	MemoryContext caller = MemoryContextSwitchTo(GetMemoryChunkContext(spool->chunk));

	CHECK_FOR_INTERRUPTS();
	if (!spool->file)
	{
		PrepareTempTablespaces();
		spool->file = BufFileCreateTemp(false);
	}
	BufFileWrite(spool->file, &spool->used, sizeof(spool->used));
	BufFileWrite(spool->file, spool->chunk, spool->used);
	spool->used = 0;
	MemoryContextSwitchTo(caller);
}

void *
spool_append(Spool *spool, size_t size)
{
	Assert(size % 8 == 0 && !spool->reading);
	if (unlikely(spool->used + size > spool->capacity))
	{
		if (spool->capacity >= spool->spill_size && spool->used > 0)
			write_chunk(spool);
		if (spool->used + size > spool->capacity)
		{
			spool->capacity = Max(spool->used + size, Min(2 * spool->capacity, spool->spill_size));
			spool->chunk = work_resize(spool->chunk, spool->capacity, 1);
		}
	}
	spool->used += size;
	return spool->chunk + spool->used - size;
}

[[noreturn]] static void
reject_file(void)
{
	ereport(ERROR, errcode_for_file_access(), errmsg("could not read from a temporary file: %m"));
}

void
spool_rewind(Spool *spool)
{
	if (spool->file && !spool->reading)
		write_chunk(spool);
	if (spool->file && BufFileSeek(spool->file, 0, 0, SEEK_SET) != 0)
		reject_file();
	spool->reading = true;
	spool->has_unread_chunk = spool->used > 0;
	spool->position = spool->used;
}

bool
spool_next_chunk(Spool *spool)
{
	CHECK_FOR_INTERRUPTS();
	if (spool->file)
	{
		if (BufFileRead(spool->file, &spool->used, sizeof(spool->used)) == 0)
			return false;
		if (BufFileRead(spool->file, spool->chunk, spool->used) != spool->used)
			reject_file();
	}
	else if (!spool->has_unread_chunk)
		return false;
	spool->has_unread_chunk = false;
	spool->position = 0;
	return true;
}
