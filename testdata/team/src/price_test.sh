. ./src/price.sh
[ "$(price 9 100)" = 900 ] && [ "$(price 10 100)" = 900 ]
