-- Line plots as SVG: a panel for each part of the people, and a line for each way of allocating.

CREATE TEMP TABLE points (plot text, part text, way text, x float8, y float8);

CREATE TEMP TABLE strokes AS
SELECT way, position, format('fill="none" stroke-width="2" stroke="%s" stroke-dasharray="%s"',
                             (ARRAY['#d55e00', '#d55e00', '#0072b2', '#0072b2', '#666', '#009e73'])[position],
                             (ARRAY['none', '5 3', 'none', '5 3', '2 3', '2 3'])[position]) AS stroke
FROM ways;

-- Where a value lies between the first tick and the last, from 0 to 1.
CREATE FUNCTION pg_temp.along(value float8, ticks numeric[], is_log boolean) RETURNS float8 IMMUTABLE
RETURN CASE WHEN is_log THEN ln(value / ticks[1]) / ln(ticks[cardinality(ticks)] / ticks[1])
            ELSE (value - ticks[1]) / (ticks[cardinality(ticks)] - ticks[1]) END;

-- Round steps from 0 to the plot's highest value.
CREATE FUNCTION pg_temp.even_ticks(name text) RETURNS numeric[] STABLE
RETURN (SELECT ARRAY(SELECT trim_scale(i * step) FROM generate_series(0, ceil(high / step)) i)
        FROM (SELECT max(y)::numeric AS high FROM points WHERE plot = name) highest,
             LATERAL (SELECT min(digit * 10.0 ^ power) AS step
                      FROM unnest('{1,2,5}'::integer[]) digit, generate_series(-6, 6) power
                      WHERE digit * 10.0 ^ power >= high / 5) chosen);

CREATE FUNCTION pg_temp.plot(name text, x_title text, x_ticks numeric[], x_is_log boolean,
                             y_title text, y_ticks numeric[]) RETURNS text STABLE
BEGIN ATOMIC
    WITH panels AS (
        SELECT part, 300 * row_number() OVER (ORDER BY part DESC) - 230 AS left_edge
        FROM points WHERE plot = name GROUP BY part
    ), frame AS (
        SELECT max(left_edge) + 270 AS right_edge FROM panels
    ), marks (layer, mark) AS (
        SELECT 1, format('<path d="M%s %sh250" stroke="#ddd"/><text x="%s" y="%s" text-anchor="end">%s</text>',
                         left_edge, y, left_edge - 6, y + 4, tick)
        FROM panels, unnest(y_ticks) tick, round(230 - 200 * pg_temp.along(tick, y_ticks, false)) y
        UNION ALL
        SELECT 2, format('<text x="%s" y="248">%s</text>',
                         left_edge + round(250 * pg_temp.along(tick, x_ticks, x_is_log)), tick)
        FROM panels, unnest(x_ticks) tick
        UNION ALL
        SELECT 3, format('<text x="%1$s" y="18" font-weight="bold">%2$s</text><text x="%1$s" y="268">%3$s</text>',
                         left_edge + 125, part, x_title)
        FROM panels
        UNION ALL
        SELECT 4, format('<polyline %s points="%s"/>', stroke, string_agg(
                         left_edge + round(250 * pg_temp.along(x, x_ticks, x_is_log)) || ','
                         || round(230 - 200 * pg_temp.along(y, y_ticks, false)), ' ' ORDER BY x))
        FROM points JOIN panels USING (part) JOIN strokes USING (way) WHERE plot = name GROUP BY left_edge, stroke
        UNION ALL
        SELECT 5, format('<path d="M%s %sh24" %s/><text x="%s" y="%s" text-anchor="start">%s</text>',
                         right_edge, 16 + 20 * position, stroke, right_edge + 30, 20 + 20 * position, way)
        FROM frame, strokes WHERE way IN (SELECT way FROM points WHERE plot = name)
    )
    SELECT format('<svg xmlns="http://www.w3.org/2000/svg" width="%s" height="280" font-family="sans-serif" '
                  'font-size="12" text-anchor="middle" fill="#222"><title>%2$s against %3$s</title>'
                  '<rect width="100%%" height="100%%" fill="#fff"/>'
                  '<text transform="translate(16 130) rotate(-90)">%2$s</text>%4$s</svg>',
                  right_edge + 180, y_title, x_title,
                  (SELECT string_agg(E'\n' || mark, '' ORDER BY layer, mark) FROM marks))
    FROM frame;
END;
