select * from orders order by total desc, code limit 1
