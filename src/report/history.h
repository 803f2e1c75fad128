/* The user's table of findings. All of these need an SPI connection. */
#ifndef ENVYFREE_REPORT_HISTORY_H
#define ENVYFREE_REPORT_HISTORY_H

/* Finds the table, or makes it. `schema` is from extension_schema(). */
extern Oid history_open(text *name, const char *schema);

/* Waits for other runs that lock the same history, which need not exist yet, until they commit. */
extern void history_lock(Oid schema, const char *name);

/* Appending needs only the right to insert, so the caller may not have this one. */
extern bool history_is_readable(Oid history);

/* Leaves the statement's rows in SPI_tuptable. */
extern void history_execute(const char *command, int count, Oid *types, Datum *values);

#endif
