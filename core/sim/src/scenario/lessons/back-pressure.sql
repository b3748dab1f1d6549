WORKERS 2;
CREATE TABLE orders RATE 20000;
CREATE TABLE customers RATE 200;
CREATE MATERIALIZED VIEW paid FROM orders GROUP BY customer;
CREATE MATERIALIZED VIEW report FROM paid JOIN customers;

AT 0s CAPTION 'The join in report has two inputs. It passes a barrier on
  only when that barrier has arrived on both, which is called alignment.';
AT 4s SLOW MATERIALIZED VIEW paid TO 2000 ROWS PER SECOND;
AT 4s CAPTION 'Now paid handles fewer rows than it is sent. The channels
  into it fill, and once they are full they hold orders back too.';
AT 8.5s CAPTION 'Barriers cannot overtake the queued rows. At the join, the
  one from customers has long arrived and waits for its twin from paid.';
AT 13s CAPTION 'Meta still injects a barrier every second, so several
  are in flight and each takes seconds. The join is waiting, but the cause is paid: the
  first fragment with full inputs and empty outputs.';
AT 18s HEAL paid;
AT 18s CAPTION 'With paid back to speed the queues drain. The waiting
  barriers are collected in a burst, then committed one at a time.';
RUN 24s;
