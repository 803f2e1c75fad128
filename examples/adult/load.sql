-- The file as published: a space after each comma, and ? for a gap.
CREATE TABLE adult (
    id serial, age int, workclass text, fnlwgt int, education text, years int, marital text, occupation text,
    relationship text, race text, sex text, gain int, loss int, hours int, country text, income text);
\copy adult (age, workclass, fnlwgt, education, years, marital, occupation, relationship, race, sex, gain, loss, hours, country, income) FROM pstdin CSV
