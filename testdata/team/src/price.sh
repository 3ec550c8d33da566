# Prices are in cents, because the shell has only integers.
price() {
	total=$(($1 * $2))
	if [ "$1" -ge 10 ]; then total=$((total * 9 / 10)); fi
	echo "$total"
}
