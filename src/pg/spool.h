/* Records that are written once and then read in order, any number of times. It spills to disk. */
#ifndef ENVYFREE_PG_SPOOL_H
#define ENVYFREE_PG_SPOOL_H

#include "storage/buffile.h"

typedef struct Spool
{
	char *chunk; /* whole records, back to back */
	size_t used;
	size_t capacity;
	size_t spill_size;
	size_t position; /* of spool_peek() in the chunk */
	bool reading;
	bool has_unread_chunk;
	BufFile *file;
} Spool;

extern void spool_begin(Spool *spool);
extern void spool_end(Spool *spool);

/* Room for a record, whose size must be a multiple of 8. */
extern void *spool_append(Spool *spool, size_t size);

/* Ends the writing, and goes back to the first record. */
extern void spool_rewind(Spool *spool);

/* Loads the next records into `chunk` and `used`; false after the last. */
extern bool spool_next_chunk(Spool *spool);

/* The next record, or NULL after the last. It lasts until the next call. */
static inline void *
spool_peek(Spool *spool)
{
	if (spool->position >= spool->used && !spool_next_chunk(spool))
		return NULL;
	return spool->chunk + spool->position;
}

static inline void
spool_skip(Spool *spool, size_t size)
{
	spool->position += size;
}

#endif
