/* What a report audited, and where that changed, in plain words. */
#ifndef ENVYFREE_RENDER_SETUP_H
#define ENVYFREE_RENDER_SETUP_H

#include "render/report_view.h"

/* A run whose spec differs from that of the run before. */
typedef struct SetupChange
{
	int run;
	const Run *before;
	const Run *after;
} SetupChange;

/* These two write facts: see write_fact(). */
extern void write_setup(Writer *writer, const ReportView *report);
extern void write_about(Writer *writer, const JsonbValue *about);

/* A List of SetupChanges, oldest first. */
extern List *setup_changes(const ReportView *report);

/* "Model version: v2, was v1." */
extern void write_change(Writer *writer, const SetupChange *change);

#endif
