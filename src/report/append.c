#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/lsyscache.h"

#include "pg/options.h"
#include "report/append.h"
#include "report/history.h"

#define COLUMNS_BUT_DETAIL                                                                         \
	"report, run_at, measure, subject, people, skipped, value, ci_low, ci_high, min_allowed, "     \
	"max_allowed, status"
#define FINDING_COLUMNS COLUMNS_BUT_DETAIL ", detail"

#define OP(name) " OPERATOR(pg_catalog." name ") "
#define PERIOD "(subject::pg_catalog.jsonb" OP("->>") "'period') COLLATE pg_catalog.\"C\""

#define DETAIL "detail::pg_catalog.jsonb"

/* clang-format off */

/* Sums of weights differ in their last bits from one parallel plan to the next. */
#define FIGURES \
	"pg_catalog.format('%%s %%s %%s %%s %%s', measure, subject, people, skipped, pg_catalog.to_char(value, '9.999999EEEE'))"
#define VERDICT "pg_catalog.format('%%s %%s %%s', measure, subject, status)"
#define HASH(text) "pg_catalog.hashtextextended((" text ") COLLATE pg_catalog.\"C\", '0')"

/* Of one period's findings. The sums are the same for the same rows in any order. */
#define SUMMARY \
	PERIOD " AS period, pg_catalog.sum(" HASH(FIGURES) ") AS figures, " \
	"pg_catalog.sum(" HASH(VERDICT) ") FILTER (WHERE status IS NOT NULL) AS verdicts, " \
	"pg_catalog.sum(DISTINCT " HASH(DETAIL OP("->>") "'audited'") ") AS setup, " \
	"pg_catalog.max(" DETAIL OP("->>") "'about') AS about, " \
	"pg_catalog.max(" DETAIL OP("#>>") "'{audited,period}') AS length, " \
	"pg_catalog.max(people" OP("+") "skipped) AS size, " \
	"pg_catalog.sum(people) FILTER (WHERE status IS NOT NULL) AS judged, " \
	"pg_catalog.bool_or(status" OP("=") "'fail' OR " DETAIL OP("?") "'had_failed') AS failed"

/*
 * A period is appended if it is new or its figures have changed, and so is any later one whose
 * verdict has changed with that. It keeps its `about`. Three things must not rewrite the past: a
 * changed spec, a new model that scores the same rows anew, and a window that moves over the source
 * and so cuts into its first period. A failure that is restated all the same leaves a mark.
 *
 * The alert is on the latest period, and on any whose verdict is news. A first run's past is not.
 */
#define CHOOSE_PERIODS \
	"fresh AS (SELECT " SUMMARY " FROM findings GROUP BY 1), " \
	"stored AS (SELECT DISTINCT ON (period) * FROM (SELECT " SUMMARY ", run_at FROM %s " \
		"WHERE report" OP("=") "($2" OP("->>") "'name') AND " PERIOD " IS NOT NULL GROUP BY 1, run_at) AS runs " \
		"WHERE length" OP("=") "($2" OP("->>") "'period') ORDER BY period, run_at DESC), " \
	"compared AS (SELECT fresh.period, stored.period IS NOT NULL AS is_stored, stored.about, " \
		"stored.failed AND NOT fresh.failed AS had_failed, " \
		"(fresh.setup" OP("<>") "stored.setup OR fresh.judged" OP("=") "stored.judged AND fresh.figures" OP("<>") "stored.figures AND " \
			"pg_catalog.quote_nullable(fresh.about)" OP("<>") "pg_catalog.quote_nullable(stored.about)) IS TRUE AS had_other_spec, " \
		"(fresh.figures" OP("=") "stored.figures OR (pg_catalog.lag(fresh.period) OVER in_order IS NULL " \
			"AND fresh.size" OP("<") "stored.size AND pg_catalog.lead(fresh.period) OVER in_order IS NOT NULL)) IS NOT TRUE AS has_changed, " \
		"(fresh.verdicts" OP("=") "stored.verdicts OR pg_catalog.num_nonnulls(fresh.verdicts, stored.verdicts)" OP("=") "0) IS NOT TRUE AS is_news, " \
		"pg_catalog.lead(fresh.period) OVER in_order IS NULL AS is_latest " \
		"FROM fresh LEFT JOIN stored ON fresh.period" OP("=") "stored.period WINDOW in_order AS (ORDER BY fresh.period)), " \
	"periods AS (SELECT *, CASE WHEN had_other_spec THEN is_latest ELSE has_changed OR is_news AND " \
		"(is_latest OR pg_catalog.bool_or(has_changed AND NOT had_other_spec) OVER (ORDER BY period)) END AS is_kept FROM compared), " \
	"chosen AS (SELECT " COLUMNS_BUT_DETAIL ", ordinality, is_kept, " \
		"is_latest OR is_kept AND is_news AND EXISTS (SELECT FROM stored) AS is_alert, " \
		"CASE WHEN NOT (is_stored AND detail" OP("?") "'audited') OR had_other_spec THEN detail " \
			"WHEN about IS NULL THEN detail" OP("-") "'about'::pg_catalog.text " \
			"ELSE pg_catalog.jsonb_set(detail, '{about}', about::pg_catalog.jsonb) END" OP("||") \
		"CASE WHEN had_failed AND status IS NOT NULL THEN '{\"had_failed\": true}' ELSE '{}' END::pg_catalog.jsonb AS detail " \
		"FROM findings JOIN periods ON period" OP("=") PERIOD ")"

#define CHOOSE_ALL "chosen AS (SELECT *, true AS is_kept, true AS is_alert FROM findings)"

/* Without RETURNING, the right to insert into the history is enough. */
#define APPEND \
	"WITH findings AS MATERIALIZED (SELECT * FROM %s.fairness_report($1, $2) WITH ORDINALITY), %s, " \
	"kept AS (INSERT INTO %s (" FINDING_COLUMNS ") SELECT " FINDING_COLUMNS " FROM chosen WHERE is_kept ORDER BY ordinality) " \
	"SELECT " FINDING_COLUMNS ", alike, detail" OP("#>>") "'{breach,since}', " \
		"(detail" OP("#>>") "'{breach,value}')::pg_catalog.float8, detail" OP("->>") "'note' FROM (" \
		"SELECT *, pg_catalog.count(*) OVER (PARTITION BY status) AS alike, " \
		"pg_catalog.row_number() OVER (PARTITION BY status ORDER BY " PERIOD " DESC, ordinality) AS place " \
		"FROM chosen WHERE is_alert AND status" OP("<>") "'pass') AS alerts " \
	"WHERE place" OP("<=") "%d ORDER BY place"
/* clang-format on */

void
history_append(Oid history, const char *name, const char *schema, Datum source, Datum spec)
{
	Options options = {&DatumGetJsonbP(spec)->root, "spec"};
	bool has_periods = JsonContainerIsObject(options.object) && options_find(&options, "time");

	if (has_periods && !history_is_readable(history))
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
		        errmsg("a report with periods must read its history, to see which are new"),
		        errhint("Grant SELECT on %s.", name));

	/* Of two runs at once, the second waits here and then finds what the first has added. */
	if (has_periods)
		history_lock(get_rel_namespace(history),
		             psprintf("%s %s", name, options_text(&options, "name", "")));
	history_execute(psprintf(APPEND, schema,
	                         has_periods ? psprintf(CHOOSE_PERIODS, name) : CHOOSE_ALL, name,
	                         MAX_LISTED_ALERTS),
	                2, (Oid[]){TEXTOID, JSONBOID}, (Datum[]){source, spec});
}
