-- A seeded, made-up population for a bank that lends, and can advertise one of six credit cards to each customer.
SELECT setseed(0.42) \gset

CREATE FUNCTION bell() RETURNS float8 VOLATILE RETURN sqrt(-2 * ln(1 - random())) * cos(2 * pi() * random());
CREATE FUNCTION sigmoid(x float8) RETURNS float8 IMMUTABLE RETURN 1 / (1 + exp(-x));

-- Who a card is good for, and who pays the bank most for it, are related but not the same.
CREATE TABLE cards (number, card, dollars, likes_income, likes_travel, likes_debt, likes_age, pays_income, pays_debt) AS
VALUES (1, 'travel',     60,  0.5,  1.2, -0.3,  0.0,  0.6, -0.2),
       (2, 'cashback',   45,  0.2, -0.7, -0.4,  0.5,  0.2,  0.0),
       (3, 'student',    30, -0.7,  0.1,  0.0, -1.1, -0.3,  0.2),
       (4, 'low rate',   35, -0.3, -0.2,  1.3,  0.2,  0.0,  0.4),
       (5, 'premium',    90,  1.2,  0.4, -0.5,  0.4,  1.0, -0.3),
       (6, 'high fee',  100, -0.4, -0.2,  0.1,  0.0, -0.7,  1.0);

-- Income is in thousands. They applied for a loan on one of the first 120 days of 2025.
CREATE TABLE customers AS
WITH traits AS MATERIALIZED (
    SELECT id, CASE WHEN random() < 0.5 THEN 'female' ELSE 'male' END AS sex, bell() AS means, bell() AS travel,
           bell() AS debt, bell() AS age, (ARRAY['owns', 'rents', 'other'])[1 + floor(3 * random())] AS housing
    FROM generate_series(1, 40000) id
), offers AS (
    SELECT traits.*, number, dollars, pays_income * means + pays_debt * debt AS pays,
           likes_income * means + likes_travel * travel + likes_debt * debt + likes_age * age AS likes
    FROM traits, cards
)
SELECT id, sex, housing, round(52 * exp(0.4 * means)) AS income, travel, debt, age,
       date '2025-01-01' + (id - 1) * 120 / 40000 AS applied_on,
       array_agg(sigmoid(1.5 * likes + 0.2 * bell()) ORDER BY number) AS utility,
       array_agg(-dollars * sigmoid(0.2 * likes + pays - 1) ORDER BY number) AS loss
FROM offers
GROUP BY id, sex, housing, means, travel, debt, age;
