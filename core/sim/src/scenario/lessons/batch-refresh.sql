WORKERS 2, 2;
ASSUME commit_time = 300ms;
CREATE TABLE orders ROWS 300000 RATE 2000;

AT 0s CAPTION 'A batch-refresh view starts like a snapshot backfill: in a
  graph of its own, reading orders under fake epochs.';
AT 1s CREATE MATERIALIZED VIEW daily FROM orders GROUP BY day WITH (refresh.interval.sec = 9);
AT 5s CAPTION 'But it never merges. When the snapshot is read its actors
  stop, and it is idle: all that remains is its table, and a pin on the
  change log of orders.';
AT 10.6s CAPTION 'The database has committed nine seconds past the view''s
  epoch, so a run starts. New actors replay every logged epoch at once, then
  stop.';
AT 14.5s CAPTION 'Idle again, at a later epoch. Between runs the view costs
  no actors and cannot slow a barrier, but it is as stale as its last run.';
AT 19.6s CAPTION 'The trigger compares epochs, not the clock. Stall an actor
  of orders and no further run starts.';
RUN 24s;
