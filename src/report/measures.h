/* What each measure of a report is called in plain words, and how it is shown. */
#ifndef ENVYFREE_REPORT_MEASURES_H
#define ENVYFREE_REPORT_MEASURES_H

typedef enum MeasureKind
{
	KIND_ENVY,
	KIND_RISK,
	KIND_GAP,
	KIND_GROUP_RATE,
	KIND_GROUP_ENVY,
	KIND_OTHER /* a row that someone added */
} MeasureKind;

typedef enum Unit
{
	UNIT_SHARE,
	UNIT_POINTS, /* a difference of shares */
	UNIT_RATIO,
	UNIT_PLAIN
} Unit;

typedef struct MeasureInfo
{
	const char *name;
	MeasureKind kind;
	Unit unit;
	const char *title;
	const char *question; /* that it answers; may be empty */
	int order;
} MeasureInfo;

/* An unknown name gives KIND_OTHER, with an empty title. */
extern MeasureInfo measure_info(const char *name);

#endif
