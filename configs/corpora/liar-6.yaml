extends: liar
description: US political statements with PolitiFact's six ratings
read: {}
