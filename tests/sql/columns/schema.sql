create table s.o (id int, cust int, amt int, st varchar(9), day date);
create table s.c (id int, name varchar(9), city varchar(9));
create table s.r (id int, amt int, why varchar(9));
create table s.e (id int, boss int, pay int);
create table s.p (id int, tags varchar(9), doc varchar(9));
create table s.w (id int, jan int, feb int);
