/* The list of a report's sections. A new one is a file that defines a ReportSection, and a line. */
#ifndef ENVYFREE_REPORT_SECTIONS_H
#define ENVYFREE_REPORT_SECTIONS_H

#include "report/section.h"

/* In the order in which they run and are shown. */
/* clang-format off */
#define EACH_SECTION(DO) \
	DO(envy) \
	DO(discrimination) \
	DO(group_fairness) \
	DO(group_means) \
	DO(adjusted_gaps) \
	DO(group_calibration)
/* clang-format on */

#define DECLARE_SECTION(key) extern const ReportSection key##_section;
#define SECTION_NUMBER(key) SECTION_OF_##key,
#define SECTION_KEY(key) #key,

EACH_SECTION(DECLARE_SECTION)

enum
{
	EACH_SECTION(SECTION_NUMBER) SECTION_COUNT
};

extern const ReportSection *const report_sections[SECTION_COUNT];

/* What the section that has this measure says of it. For any other name, only the name is set. */
extern MeasureInfo measure_info(const char *name);

#endif
