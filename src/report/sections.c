#include "postgres.h"

#include "report/sections.h"

/* More than there are measures. */
#define ORDER_STEP 1000

MeasureInfo
measure_info(const char *name)
{
	static const ReportSection *const sections[] = {EACH_SECTION(SECTION_ADDRESS)};
	int order = 0;

	for (size_t i = 0; i < lengthof(sections); i++)
		for (const MeasureInfo *measure = sections[i]->measures; measure->name; measure++, order++)
			if (strcmp(name, measure->name) == 0)
			{
				MeasureInfo info = *measure;

				info.order = order + ORDER_STEP * info.is_per_group;
				return info;
			}
	return (MeasureInfo){.name = name, .order = 2 * ORDER_STEP};
}
