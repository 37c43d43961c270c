"""The signal chain: from raw counts to a verdict, in integers and fixed memory."""
