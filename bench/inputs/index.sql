-- Builds a table of 200,000 rows, and indexes it.
CREATE TABLE orders(id INTEGER PRIMARY KEY, customer TEXT, item TEXT, price INTEGER);
WITH RECURSIVE numbers(n) AS (VALUES (1) UNION ALL SELECT n + 1 FROM numbers WHERE n < 200000)
INSERT INTO orders SELECT n, printf('c%d', n * 7919 % 100003), 'item ' || (n % 977), n * 104729 % 10000 FROM numbers;
CREATE INDEX by_customer ON orders(customer);
SELECT count(*), sum(price) FROM orders WHERE customer > 'c99';
