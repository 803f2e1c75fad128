/* The name of a report whose spec gives none. Two sources must never share one. */
#ifndef ENVYFREE_REPORT_NAMING_H
#define ENVYFREE_REPORT_NAMING_H

#include "pg/source.h"

/* The same in any encoding. */
extern uint64 hash_text(const char *text, uint64 seed);

/* "eu.loans", or "query 1f0c93ab" with a fingerprint: the query's text may hold secrets. */
extern const char *source_identity(const Source *source);

/* The identity, without the schema public. */
extern const char *default_report_name(const Source *source);

/* The name under which a history continues this source's runs. It needs an SPI connection. */
extern const char *report_name_in_history(const Source *source, Oid history);

#endif
