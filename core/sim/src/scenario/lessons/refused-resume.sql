WORKERS 2;
CREATE SOURCE orders SPLITS 2 RATE 2000;
CREATE MATERIALIZED VIEW totals FROM orders GROUP BY customer;
CREATE CHANGEFEED tidb-orders INTO orders;

AT 0s CAPTION 'A TiCDC changefeed feeds the source. Its state is normal, and
  rows are flowing.';
AT 3s RESUME CHANGEFEED tidb-orders;
AT 3s CAPTION 'Someone resumes it although it is running. TiCDC refuses:
  only a stopped, failed or finished changefeed can be resumed.';
AT 6.5s CAPTION 'The refusal changed nothing, and left no GC safepoint
  behind.';
AT 9s PAUSE CHANGEFEED tidb-orders;
AT 9s CAPTION 'Now it is paused. No rows arrive and its checkpoint lags, yet
  RisingWave''s barriers go on, and look perfectly healthy.';
AT 14s RESUME CHANGEFEED tidb-orders;
AT 14s CAPTION 'From stopped the same resume is allowed. It sets a temporary
  GC safepoint, and the changefeed catches up.';
RUN 22s;
