#include "postgres.h"

#include "report/sections.h"

/* More than there are measures. */
#define ORDER_STEP 1000

#define SECTION_ADDRESS(key) &key##_section,

const ReportSection *const report_sections[] = {EACH_SECTION(SECTION_ADDRESS)};

MeasureInfo
measure_info(const char *name)
{
	int order = 0;

	for (int i = 0; i < SECTION_COUNT; i++)
		for (const MeasureInfo *measure = report_sections[i]->measures; measure->name;
		     measure++, order++)
			if (strcmp(name, measure->name) == 0)
			{
				MeasureInfo info = *measure;

				info.section = i;
				info.order = order + ORDER_STEP * info.is_per_group;
				return info;
			}
	return (MeasureInfo){.name = name, .section = SECTION_COUNT, .order = 2 * ORDER_STEP};
}
