bucket: ""
image: public.ecr.aws/aws-cli/aws-cli:2.27.0
schedule: 0 4 * * *
