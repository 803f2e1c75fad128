/*
 * What the mathematics needs from its host: memory, cancellation and a way to show progress.
 * Any of these may leave by raising an error; the host then frees everything.
 */
#ifndef ENVYFREE_CORE_BASE_WORK_H
#define ENVYFREE_CORE_BASE_WORK_H

#include <stddef.h>
#include <stdint.h>

/* Zeroed memory that counts against envyfree.max_memory. */
extern void *work_alloc(size_t count, size_t size);
#define WORK_ALLOC(type, count) ((type *) work_alloc((count), sizeof(type)))

/* Touching fresh pages is slow, so this checks for interrupts as it goes. */
extern void *work_zero(void *memory, size_t bytes);

/* Keeps the contents and the owner of `memory`. What is added is not zeroed. */
extern void *work_resize(void *memory, size_t count, size_t size);
extern void work_free(void *memory);

/* Stops at a cancel, and once the job has outgrown envyfree.max_memory. */
extern void work_check_interrupts(void);

/* Also checks for interrupts. It reads the clock, so call it between blocks of work. */
extern void work_progress(const char *phase, double done, double total);

#endif
