WORKERS 2, 2;
ASSUME actor_capacity = 4000;
CREATE TABLE orders RATE 6000;
SET streaming_parallelism = 1;
CREATE MATERIALIZED VIEW totals FROM orders GROUP BY customer;

AT 0s CAPTION 'totals has one actor in each fragment, which handles 4,000 rows a second and
  is sent 6,000. Barriers queue behind the rows and fall further and further
  behind.';
AT 6s ALTER MATERIALIZED VIEW totals SET PARALLELISM = ADAPTIVE;
AT 6s CAPTION 'One barrier replaces each actor with four. It has to queue
  like the others, so the statement takes a while to return.';
AT 10.5s CAPTION 'Each new actor owns a share of the vnodes, and the backlog
  is gone. No state was copied: it lives in shared storage.';
AT 15s ADD WORKER 2;
AT 15s CAPTION 'A third worker joins. Nothing moves yet, because meta looks
  at the workers only every ten seconds.';
AT 19s CAPTION 'Now it lays the jobs out again. totals is adaptive and grows
  to six actors; orders is bounded at four, which are spread over the three
  workers.';
RUN 25s;
