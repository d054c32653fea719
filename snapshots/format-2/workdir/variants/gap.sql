select avg(total) filter (where arm = 'b') - avg(total) filter (where arm = 'a') as gap from orders where total < 35
