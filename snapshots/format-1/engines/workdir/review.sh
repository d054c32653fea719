#!/bin/sh
cat > /dev/null
echo "{\"review\": \"$DDA_REVIEW_ID\", \"findings\": []}"
