extends: stack-ml
description: The three best of four neural models under XGBoost
members: [cnn, lstm, bilstm, gru]
