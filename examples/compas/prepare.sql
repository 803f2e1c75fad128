CREATE TABLE compas (
    id integer PRIMARY KEY, race text, sex text, age_cat text, decile_score integer, two_year_recid integer
);
\copy compas FROM pstdin CSV HEADER

-- A third of the people each: to train the trees, to choose among them, and to judge the choice.
CREATE VIEW inputs AS
SELECT *, (ARRAY['train', 'prune', 'test'])[1 + id % 3] AS part,
       perturb(race, (SELECT array_agg(DISTINCT race) FROM compas), id, salt => 'race') AS other_race,
       perturb(sex, ARRAY['Female', 'Male'], id, salt => 'sex') AS other_sex
FROM compas;

CREATE TABLE votes (id integer PRIMARY KEY, part text, label integer, predictions integer[], perturbed integer[]);
