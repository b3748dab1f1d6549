WORKERS 2, 2;
ASSUME commit_time = 250ms;
CREATE TABLE orders ROWS 600000 RATE 35000;

AT 0s CAPTION 'orders already holds 600,000 rows, and more keep arriving.';
AT 2s CREATE MATERIALIZED VIEW totals FROM orders GROUP BY customer;
AT 2s CAPTION 'The new view gets a graph of its own. It reads orders as of
  one epoch, the snapshot, under fake epochs f0, f1 and so on.';
AT 5.5s CAPTION 'The database is not held up meanwhile. Meta keeps each of
  its barriers for the view, and storage keeps a log of the changes since
  the snapshot.';
AT 9.1s CAPTION 'The snapshot is read. A bridge barrier leads from the fake
  epochs to the real ones, and the view replays the kept barriers with the
  logged changes.';
AT 12.6s CAPTION 'It has caught up, so it merges. One checkpoint stops its
  actors and builds their twins in the database graph.';
AT 16.5s CAPTION 'The view is created and its own graph is gone. From here
  on it gets the same barriers as every other job.';
RUN 21s;
