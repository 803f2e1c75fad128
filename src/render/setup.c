#include "postgres.h"

#include "core/base/work.h"
#include "render/setup.h"
#include "report/fields.h"

#define MAX_LISTED_FIELDS 30

/* What 6 RCNY 5-303 asks a published summary to state, and only the spec's `about` can. */
static const char *const ll144_fields[] = {"auditor", "data_source", "distribution_date"};

/* "model_version" becomes "Model version". */
static char *
label_of(const char *key)
{
	char *label = pstrdup(key);

	for (char *at = strchr(label, '_'); at; at = strchr(at, '_'))
		*at = ' ';
	label[0] = (char) pg_ascii_toupper((unsigned char) label[0]);
	return label;
}

void
write_about(Writer *writer, const JsonbValue *about)
{
	for (Members field = field_members(about);
	     field_next(&field) && field.position < MAX_LISTED_FIELDS;)
	{
		write_fact(writer, label_of(field.key));
		write_value(writer, &field.value);
	}
}

static bool
has_field(const JsonbValue *about, const char *key)
{
	for (Members field = field_members(about); field_next(&field);)
		if (pg_strcasecmp(label_of(field.key), label_of(key)) == 0)
			return true;
	return false;
}

static void
write_ll144_gaps(Writer *writer, const ReportView *report)
{
	if (!has_field(report->about, "audit_date"))
	{
		write_fact(writer, "Audit date");
		write_text(writer, "%s", format_date(report_last_run(report)->run_at));
	}
	for (size_t i = 0; i < lengthof(ll144_fields); i++)
		if (!has_field(report->about, ll144_fields[i]))
		{
			write_fact(writer, label_of(ll144_fields[i]));
			write_text(writer, "Not stated. The rule asks for it.");
		}
}

static void
write_period(Writer *writer, const ReportView *report)
{
	const JsonbValue *length = field_get(report->audited, "period");
	const JsonbValue *zone = field_get(report->audited, "time_zone");

	write_fact(writer, "Period");
	if (!report_has_periods(report) || !length)
	{
		write_text(writer, "All rows of the source at the time of the run");
		return;
	}
	write_value(writer, length);
	write_text(writer, " from %s (", run_date(report_last_run(report)));
	write_name(writer, zone ? field_text(zone) : "UTC");
	write_text(writer, ").");
	if (list_length(report->runs) > 1)
		write_text(writer, " The verdict also rests on the periods before it.");
}

static void
write_section(Writer *writer, const ReportView *report, int number)
{
	const ReportSection *section = report_sections[number];
	const JsonbValue *audited = field_parse(report_last_run(report)->audited[number]);
	List *headlines = NIL;
	ListCell *cell;

	for (const AuditedKey *key = section->audited_keys; key->key; key++)
		if (!key->is_described && field_get(audited, key->key))
		{
			write_fact(writer, key->label);
			write_value(writer, field_get(audited, key->key));
		}
	foreach (cell, report->latest)
	{
		const Finding *finding = lfirst(cell);

		work_check_interrupts();
		if (finding->measure.section == number && finding->detail && !finding->measure.is_per_group)
			headlines = lappend(headlines, (void *) finding);
	}
	if (section->describe_setup && headlines)
		section->describe_setup(writer, headlines);
}

void
write_setup(Writer *writer, const ReportView *report)
{
	write_about(writer, report->about);
	if (report_is_ll144(report))
		write_ll144_gaps(writer, report);
	write_period(writer, report);
	for (int i = 0; i < SECTION_COUNT; i++)
		if (report_last_run(report)->audited[i])
			write_section(writer, report, i);
}

static bool
differs(const char *before, const char *after)
{
	return before && after && strcmp(before, after) != 0;
}

List *
setup_changes(const ReportView *report)
{
	List *changes = NIL;
	const Run *before = NULL;
	ListCell *cell;

	foreach (cell, report->runs)
	{
		const Run *after = lfirst(cell);
		bool has_changed = before && differs(before->about, after->about);

		work_check_interrupts();
		for (int section = 0; section < SECTION_COUNT && before && after->about; section++)
			has_changed |= differs(before->audited[section], after->audited[section]) ||
			               !before->audited[section] != !after->audited[section];
		if (has_changed)
		{
			changes = lappend(changes, WORK_ALLOC(SetupChange, 1));
			*(SetupChange *) llast(changes) =
			    (SetupChange){foreach_current_index(cell), before, after};
		}
		before = after->about ? after : before;
	}
	return changes;
}

static void
write_difference(Writer *writer, const char *label, const JsonbValue *before,
                 const JsonbValue *after)
{
	if (strcmp(field_text(before), field_text(after)) == 0)
		return;
	write_text(writer, " ");
	write_name(writer, label);
	write_text(writer, ": ");
	write_value(writer, after);
	write_text(writer, ", was ");
	write_value(writer, before);
	write_text(writer, ".");
}

static void
write_differences(Writer *writer, const AuditedKey *keys, const char *was, const char *now)
{
	const JsonbValue *before = field_parse(was);
	const JsonbValue *after = field_parse(now);

	for (; keys->key; keys++)
		write_difference(writer, keys->label, field_get(before, keys->key),
		                 field_get(after, keys->key));
}

void
write_change(Writer *writer, const SetupChange *change)
{
	const JsonbValue *before = field_parse(change->before->about);
	const JsonbValue *after = field_parse(change->after->about);

	for (Members field = field_members(after);
	     field_next(&field) && field.position < MAX_LISTED_FIELDS;)
		write_difference(writer, label_of(field.key), field_get(before, field.key),
		                 field_get(after, field.key));
	for (Members field = field_members(before);
	     field_next(&field) && field.position < MAX_LISTED_FIELDS;)
		if (!field_get(after, field.key))
			write_difference(writer, label_of(field.key), field_get(before, field.key), NULL);
	for (int i = 0; i < SECTION_COUNT; i++)
	{
		const char *was = change->before->audited[i];
		const char *now = change->after->audited[i];

		if (!was != !now)
			write_text(writer, " %s is %s audited.", label_of(report_sections[i]->key),
			           now ? "now" : "no longer");
		if (!differs(was, now))
			continue;
		write_differences(writer, report_sections[i]->audited_keys, was, now);
		write_differences(writer, common_audited_keys, was, now);
	}
}
