/* A chart over a report's runs or periods, or other points. Its drawing is 100 by 100, stretched to
 * fit. */
#ifndef ENVYFREE_RENDER_PLOT_H
#define ENVYFREE_RENDER_PLOT_H

#include "render/chart.h"

typedef struct Plot
{
	Writer *page;
	const ReportView *report;
	double *x;           /* of each run; NaN for one without a date */
	int first;           /* run that has one */
	List *changes;       /* the SetupChanges that are marked */
	int count;           /* of the runs, or other points */
	const char *ends[2]; /* what the first and the last are called */
	Range values;        /* of the chart that is open */
} Plot;

/* False if there is no span of time to draw. */
extern bool plot_begin(Plot *plot, Writer *page, const ReportView *report);

extern void plot_open(Plot *plot, Range values, Unit unit);
extern void plot_close(const Plot *plot);

/* One value for each run, all NaN at first. */
extern double *plot_values(const Plot *plot);

/* A NaN leaves a break in a line or a band. */
extern void plot_line(const Plot *plot, const double *values, const char *style);
extern void plot_band(const Plot *plot, const double *lows, const double *highs);

/* A dot on each value, or on the last if there are many. */
extern void plot_dots(const Plot *plot, const double *values, const char *style);

extern void plot_ends(const Plot *plot);

/* Opens the span of a legend's entry, with a sample of the line. */
extern void plot_key(const Plot *plot, const char *style);

#endif
