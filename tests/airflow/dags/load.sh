echo "> $1 {{ unrendered }}"
echo "> $(cat "$JOBTRAIL_INPUTS/rows.csv")"
sleep 1
